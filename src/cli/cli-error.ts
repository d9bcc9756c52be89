export class CliError extends Error {
  constructor(
    message: string,
    readonly exitCode: 1 | 2,
  ) {
    super(message);
  }
}

export const badData = (message: string) => new CliError(message, 1);
export const badUsage = (message: string) => new CliError(message, 2);
