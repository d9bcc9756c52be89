/** Lets only so many tasks run at once. The others start in the order given. */
export class Semaphore {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** A task that has started must `leave`. */
  enter(start: () => void): void {
    if (this.free === 0) return void this.waiting.add(start);
    this.free -= 1;
    start();
  }

  /** Does nothing if the task has started. */
  withdraw(start: () => void): void {
    this.waiting.delete(start);
  }

  leave(): void {
    const [next] = this.waiting;
    if (!next) return void (this.free += 1);
    this.waiting.delete(next);
    next();
  }
}
