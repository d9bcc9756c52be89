import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { DecodeStream } from 'encoding-sniffer';
import { badData, badUsage } from '../cli-error';
import { quoted } from '../terminal';

/** A row can hold the largest metadata with every character escaped, but not much more. */
export const MAX_ROW_LENGTH = 1024 * 1024;

/** What a decoder leaves in place of bytes that are not in its encoding. */
export const UNDECODABLE = '\ufffd';
export const UNDECODABLE_PROBLEM =
  'it has bytes that are not valid text. Save the file as UTF-8, or give --encoding, such as windows-1252.';

export interface Source extends Disposable {
  /** The start of the text, long enough to hold the first row. */
  readonly head: string;
  /** The whole text, from an offset into `head`. */
  textFrom(offset: number): AsyncIterable<string>;
  /** Of the file's bytes, once all are read. */
  readonly hash: () => string;
}

export async function openSource(path: string, encoding: string): Promise<Source> {
  const decoder = decoderFor(encoding);
  const hash = createHash('sha256');
  const bytes = path === '-' ? process.stdin : createReadStream(path);
  const chunks = pipeline(bytes, decoder, () => {})[
    Symbol.asyncIterator
  ]() as AsyncIterableIterator<string>;
  bytes.on('data', (chunk: Buffer | string) => hash.update(chunk));

  let head = '';
  while (head.length < MAX_ROW_LENGTH) {
    const next = await chunks.next().catch((error: Error) => {
      throw badData(`Cannot read ${quoted(path)}: ${error.message}`);
    });
    if (next.done) break;
    head += next.value;
  }
  if (head.trim() === '') throw badData(`${quoted(path)} is empty.`);
  if (head.slice(0, 1000).includes('\0')) {
    throw badData(
      `${quoted(path)} is not text. Unpack it or save it as CSV; for UTF-16, give --encoding utf-16le.`,
    );
  }

  return {
    head,
    async *textFrom(offset) {
      yield head.slice(offset);
      yield* chunks;
    },
    hash: () => hash.digest('hex'),
    [Symbol.dispose]: () => void bytes.destroy(),
  };
}

function decoderFor(label: string): DecodeStream {
  try {
    return new DecodeStream({ transportLayerEncodingLabel: new TextDecoder(label).encoding });
  } catch {
    throw badUsage(
      `--encoding ${quoted(label)} is unknown. Give a name such as utf-8 or windows-1252.`,
    );
  }
}
