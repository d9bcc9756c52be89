import { createHash, hash } from 'node:crypto';
import type { Sha256 } from '../domain/ports/sha256';

export const sha256: Sha256 = {
  of: (text) => hash('sha256', text, 'base64url'),
  ofParts: () => createHash('sha256'),
};
