import { once } from 'node:events';
import type { Progress } from '../../index';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { selectorOf, type SelectorOptions } from '../selector';
import { plain } from '../terminal';

const CHUNK_LENGTH = 64 * 1024;

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export async function exportLog(options: CommonOptions & SelectorOptions): Promise<void> {
  const selector = selectorOf(options);
  await using gate = await openGate(options);

  const writeAll = async (onProgress?: (progress: Progress) => void) => {
    let chunk = '';
    for await (const event of gate.exportEvents(selector, { onProgress })) {
      const times = {
        at: new Date(event.at).toISOString(),
        receivedAt: new Date(event.receivedAt).toISOString(),
      };
      chunk += `${plain(JSON.stringify(Object.assign(event, times)))}\n`;
      if (chunk.length < CHUNK_LENGTH) continue;
      await write(chunk);
      chunk = '';
    }
    await write(chunk);
  };
  // On a terminal, a bar would be drawn over the rows.
  await (process.stdout.isTTY ? writeAll() : withProgress(writeAll));
}
