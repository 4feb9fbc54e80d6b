import { finishInSlices, type Work } from '../engine/support/work.ts';
import type { TaskStatus } from './contract.ts';

/** Long work under way, so that the page can show its progress and cancel it. */
export class Tasks {
  private readonly running = new Map<number, TaskStatus & { abort: AbortController }>();
  private nextId = 0;

  async run<T>(label: string, work: Work<T>): Promise<T> {
    const task = { id: this.nextId++, label, progress: 0, abort: new AbortController() };
    this.running.set(task.id, task);
    try {
      const onProgress = (fraction: number): number => (task.progress = fraction);
      return await finishInSlices(work, { signal: task.abort.signal, onProgress });
    } finally {
      this.running.delete(task.id);
    }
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
}
