import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { DecodeStream, getEncoding } from 'encoding-sniffer';
import { badData, badUsage } from '../cli-error';
import { quoted } from '../terminal';

/** Room for a whole conversation beside the few values that are imported. */
export const MAX_ROW_LENGTH = 4 * 1024 * 1024;
const HEAD_LENGTH = 256 * 1024;

/** What a decoder leaves in place of bytes that are not in its encoding. */
export const UNDECODABLE = '\ufffd';
export const UNDECODABLE_PROBLEM =
  'it has bytes that are not valid text. Save the file as UTF-8, or give --encoding, such as windows-1252.';

export interface Source extends Disposable {
  /** The start of the text, from which its layout is told. */
  readonly head: string;
  /** The whole text, from an offset into `head`. */
  textFrom(offset: number): AsyncIterable<string>;
  /** A hash of the unpacked bytes. Call it once, after the whole file is read. */
  hash(): string;
}

export async function openSource(path: string, encoding: string): Promise<Source> {
  const decoder = decoderFor(encoding);
  const hash = createHash('sha256');
  const open = () => (/\.gz$/i.test(path) ? Readable.from(unpacked(path)) : createReadStream(path));
  const file: Readable = path === '-' ? process.stdin : open();
  const chunks = readable(pipeline(file, decoder, () => {}));
  file.on('data', (chunk: Buffer) => hash.update(chunk));

  let head = '';
  for (let next; head.length < HEAD_LENGTH && !(next = await chunks.next()).done;)
    head += next.value;
  if (head.trim() === '') throw badData('The file is empty.');
  if (head.slice(0, 1000).includes('\0')) {
    throw badData(
      'The file has NUL characters, so it is not text. Unpack it or save it as CSV; for UTF-16, give --encoding utf-16le.',
    );
  }

  return {
    head,
    async *textFrom(offset) {
      yield head.slice(offset);
      yield* chunks;
    },
    hash: () => hash.digest('hex'),
    [Symbol.dispose]: () => void file.destroy(),
  };
}

/** zlib stops at zeros after a member, which tapes and some loggers write before the next. */
async function* unpacked(path: string, start = 0): AsyncGenerator<Buffer> {
  for (let isAtMember = true; isAtMember;) {
    const member = createGunzip({ chunkSize: 64 * 1024 });
    yield* pipeline(createReadStream(path, { start }), member, () => {});
    [start, isAtMember] = [start + member.bytesWritten, false];
    for await (const chunk of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
      const zeros = chunk.findIndex((byte) => byte !== 0);
      start += zeros === -1 ? chunk.length : zeros;
      if ((isAtMember = zeros !== -1)) break;
    }
  }
}

async function* readable(text: AsyncIterable<string>): AsyncGenerator<string> {
  try {
    yield* text;
  } catch (error) {
    throw badData(`The file cannot be read: ${(error as Error).message}.`);
  }
}

function decoderFor(label: string): DecodeStream {
  const options = { transportLayerEncodingLabel: label };
  // The decoder takes an encoding that it does not know for the default.
  const taken = (defaultEncoding: string) =>
    getEncoding(new Uint8Array(), { ...options, defaultEncoding });
  if (taken('utf-8') === taken('utf-16le')) return new DecodeStream(options);
  throw badUsage(
    `--encoding ${quoted(label)} is not supported. Give one such as utf-8 or windows-1252, or save the file as UTF-8.`,
  );
}
