import { commandLine, processIds, readStat, readStatus, readText, userName } from './proc.ts';

export interface ProcessInfo {
  pid: number;
  name: string;
  command: string;
  user: string;
  threads: number;
  /** Of one CPU, since the last listing; over the process's life in the first. */
  cpuPercent: number;
  /** False where attaching will need more rights than we have. */
  isOwn: boolean;
  /** Such as `Python`, where its files can be read and show one. */
  runtime: string | null;
}

const TICKS_PER_SECOND = 100;
const LONGEST_COMMAND = 1000;
/** By this age, a process has loaded its runtime. */
const SETTLED_TICKS = 10 * TICKS_PER_SECOND;

/** Lists the processes that could be sampled, busiest first. */
export class ProcessList {
  private previous = new Map<
    number,
    { cpuTicks: number; at: number; known?: { program: string; runtime: string | null } }
  >();
  private readonly runtimeOf: (pid: number) => string | null;

  constructor(runtimeOf: ProcessList['runtimeOf']) {
    this.runtimeOf = runtimeOf;
  }

  read(): ProcessInfo[] {
    const now = parseFloat(readText('/proc/uptime') ?? '0') * TICKS_PER_SECOND;
    const passwd = readText('/etc/passwd');
    const ownUid = String(process.getuid?.());
    const current: typeof this.previous = new Map();
    const processes = processIds().flatMap((pid): ProcessInfo[] => {
      const stat = readStat(pid);
      if (!stat || stat.isKernelThread || stat.isZombie || pid === process.pid) return [];
      const before = this.previous.get(pid) ?? { cpuTicks: 0, at: stat.startTicks };
      const program = `${stat.startTicks} ${stat.name}`;
      const known =
        before.known?.program === program
          ? before.known
          : { program, runtime: this.runtimeOf(pid) };
      const isSettled = now - stat.startTicks > SETTLED_TICKS;
      current.set(pid, { cpuTicks: stat.cpuTicks, at: now, known: isSettled ? known : undefined });
      const busy = Math.max(0, stat.cpuTicks - before.cpuTicks) / Math.max(10, now - before.at);
      const uid = readStatus(pid, 'Uid') ?? '0';
      return [
        {
          pid,
          name: stat.name,
          command: commandLine(pid).join(' ').slice(0, LONGEST_COMMAND),
          user: userName(uid, passwd),
          threads: stat.threads,
          cpuPercent: Math.round(100 * busy),
          isOwn: ownUid === '0' || uid === ownUid,
          runtime: known.runtime,
        },
      ];
    });
    this.previous = current;
    return processes.sort(
      (a, b) => +b.isOwn - +a.isOwn || b.cpuPercent - a.cpuPercent || b.pid - a.pid,
    );
  }
}
