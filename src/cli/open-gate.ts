import { readFile } from 'node:fs/promises';
import { createFoldGate, type FoldGate, type FoldGateOptions, type PolicyOptions } from '../index';
import { badUsage } from './cli-error';

export interface CommonOptions {
  db: string;
  schema?: string;
  json?: boolean;
}

/** Unless told to migrate, it creates nothing: a mistyped path is an error. */
export function openGate(
  { db, schema }: CommonOptions,
  options?: Partial<FoldGateOptions>,
): Promise<FoldGate> {
  return createFoldGate({ database: db, schema, migrate: false, ...options });
}

export async function readPolicy(path: string | undefined): Promise<PolicyOptions | undefined> {
  if (path === undefined) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path))) as PolicyOptions;
  } catch (error) {
    throw badUsage(`--policy must name a JSON file: ${(error as Error).message}`);
  }
}
