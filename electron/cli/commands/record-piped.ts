import { recordOnOrders } from '../../library/recording/piped-recorder.ts';
import { writeToStandardOutput } from '../shared/output.ts';
import { untilStopped } from '../shared/stop-signals.ts';

export function run({ pid }: { pid: number }): Promise<void> {
  return untilStopped((stop) => recordOnOrders(pid, writeToStandardOutput, stop));
}
