export const TOKENS = {
  FoldGate: Symbol.for('foldgate.FoldGate'),
  SqlAccess: Symbol.for('foldgate.SqlAccess'),
  Clock: Symbol.for('foldgate.Clock'),
} as const;
