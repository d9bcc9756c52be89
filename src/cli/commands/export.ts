import { once } from 'node:events';
import type { Progress, Signal } from '../../index';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { selectorOf, type SelectorOptions } from '../selector';
import { plain } from '../terminal';
import { periodOf, type PeriodOptions } from '../time-arguments';

const CHUNK_LENGTH = 64 * 1024;

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

interface ExportOptions extends CommonOptions, SelectorOptions, PeriodOptions {
  signal?: Signal[];
  requests?: boolean;
}

export async function exportRows(options: ExportOptions): Promise<void> {
  const [selector, period] = [selectorOf(options), periodOf(options)];
  await using gate = await openGate(options);

  const writeAll = async (onProgress?: (progress: Progress) => void) => {
    const rows = options.requests
      ? gate.exportRequests(selector, { ...period, onProgress })
      : gate.exportEvents(selector, { ...period, onProgress, signal: options.signal });
    let chunk = '';
    for await (const row of rows) {
      const times = {
        at: new Date(row.at).toISOString(),
        receivedAt: 'receivedAt' in row ? new Date(row.receivedAt).toISOString() : undefined,
      };
      chunk += `${plain(JSON.stringify(Object.assign(row, times)))}\n`;
      if (chunk.length < CHUNK_LENGTH) continue;
      await write(chunk);
      chunk = '';
    }
    await write(chunk);
  };
  // On a terminal, a bar would be drawn over the rows.
  await (process.stdout.isTTY ? writeAll() : withProgress(writeAll));
}
