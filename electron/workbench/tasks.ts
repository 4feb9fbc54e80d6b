import { setImmediate } from 'node:timers/promises';
import type { TaskStatus } from '../contract/contract.ts';
import { runWork, type Runner } from '../engine/support/runner.ts';
import type { Work } from '../engine/support/work.ts';

/** Long work under way, so that the page can show its progress and cancel it. */
export class Tasks {
  private readonly running = new Map<number, TaskStatus & { abort: AbortController }>();
  private nextId = 0;
  private readonly waiters = new Set<() => void>();

  readonly runner: Runner = async (label, job) => {
    const task = { id: this.nextId++, label, progress: 0, abort: new AbortController() };
    this.running.set(task.id, task);
    try {
      const onProgress = (fraction: number): number => (task.progress = fraction);
      return await job({ signal: task.abort.signal, onProgress });
    } finally {
      this.running.delete(task.id);
      if (this.running.size === 0) for (const wake of this.waiters) wake();
    }
  };

  run<T>(label: string, work: Work<T>): Promise<T> {
    return runWork(this.runner, label, work);
  }

  /** Waits until none is running, but for no longer than so many milliseconds. */
  async whenIdle(mostMs: number): Promise<void> {
    if (this.running.size === 0 || mostMs === 0) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, mostMs);
      this.waiters.add(wake);
    });
    // Whoever ran the last one has yet to take its result.
    await setImmediate();
  }

  list(): TaskStatus[] {
    return Array.from(this.running.values(), ({ id, label, progress }) => ({
      id,
      label,
      progress,
    }));
  }

  cancel(id: number): void {
    this.running.get(id)?.abort.abort();
  }

  cancelAll(): void {
    for (const { abort } of this.running.values()) abort.abort();
  }
}
