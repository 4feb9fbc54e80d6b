import type { TaskStatus } from '../contract/contract.ts';
import { runWork, type Runner } from '../engine/support/runner.ts';
import type { Work } from '../engine/support/work.ts';

/** Long work under way, so that the page can show its progress and cancel it. */
export class Tasks {
  private readonly running = new Map<number, TaskStatus & { abort: AbortController }>();
  private nextId = 0;

  readonly runner: Runner = async (label, job) => {
    const task = { id: this.nextId++, label, progress: 0, abort: new AbortController() };
    this.running.set(task.id, task);
    try {
      const onProgress = (fraction: number): number => (task.progress = fraction);
      return await job({ signal: task.abort.signal, onProgress });
    } finally {
      this.running.delete(task.id);
    }
  };

  run<T>(label: string, work: Work<T>): Promise<T> {
    return runWork(this.runner, label, work);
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
