export class CliError extends Error {
  constructor(
    message: string,
    readonly exitCode: 1 | 2,
    /** The field of an event that is at fault. */
    readonly field?: string,
  ) {
    super(message);
  }
}

export const badData = (message: string, field?: string) => new CliError(message, 1, field);
export const badUsage = (message: string) => new CliError(message, 2);
