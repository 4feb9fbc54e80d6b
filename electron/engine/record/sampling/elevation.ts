/** Starts a program with an administrator's rights, for a user who is looking at the workbench. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { descendantsOf } from '../../linux/proc.ts';
import { attempt, errorText, UserError } from '../../support/errors.ts';
import {
  ASKS_FOR_PASSWORD,
  elevators,
  flagsForWindow,
  lackOfElevator,
  type Elevator,
} from './elevators.ts';

/** The program's first output. Until then, its input belongs to sudo. native/bpf/loader.cc has it too. */
export const GREETING = 'unspool has its rights\n';
const USUAL_PATIENCE_SECONDS = 60;
/** Rights that come sooner than this needed no question. */
const QUIET_MS = 600;
const LONGEST_COMPLAINT = 400;
const PKEXEC_DISMISSED = 126;

export interface RightsPrompt {
  elevator: Elevator;
  /** What is to get the rights, such as `the recorder`. */
  program: string;
  /** Null while the elevator checks a password, or asks in a dialog of its own. */
  passwordOf: string | null;
  wasWrong: boolean;
}

/** Shows a prompt until it is `withdrawn`. Gives the password, or null if the user cancels. */
export type Ask = (prompt: RightsPrompt, withdrawn: AbortSignal) => Promise<string | null>;

export interface RightsRequest {
  command: string[];
  program: string;
  /** What the user can do without the rights, as a sentence. */
  otherwise: string;
  ask: Ask;
  stop: AbortSignal;
}

export type Elevated = ChildProcessWithoutNullStreams;

/** pkexec had no way to ask, so sudo may yet succeed. */
class NoAgent extends UserError {}

function patienceSeconds(): number {
  const given = Number(process.env.UNSPOOL_PROMPT_SECONDS);
  return given > 0 ? Math.min(given, 86_400) : USUAL_PATIENCE_SECONDS;
}

/** It may be root's, and so beyond our signals. All that we start exits when its pipes close. */
export function dismiss(child: Elevated): void {
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  child.unref();
}

/** Also takes down a dialog that is still asking. */
function abandon(child: Elevated): void {
  const isThere = child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  for (const pid of isThere ? [...descendantsOf(child.pid), child.pid] : [])
    attempt(() => process.kill(pid));
  dismiss(child);
}

function refusal(
  elevator: Elevator,
  { program, otherwise }: RightsRequest,
  status: number | null,
  said: string,
): UserError {
  const words = said.trim().replace(/\s+/g, ' ').replace(/\.$/, '');
  const isPkexec = elevator === 'pkexec';
  if (isPkexec && status === PKEXEC_DISMISSED)
    return new UserError("pkexec's dialog was dismissed, so nothing was recorded.");
  const Failure = isPkexec && /authentication agent|authority/i.test(words) ? NoAgent : UserError;
  return new Failure(
    `${elevator} did not start ${program} with an administrator's rights${words && `: "${words}"`}.`,
    otherwise,
  );
}

function startThrough(elevator: Elevator, request: RightsRequest): Promise<Elevated> {
  const { command, program, ask, stop } = request;
  const child = spawn(elevator, [...flagsForWindow(elevator), ...command], { cwd: '/' });
  const ended = new AbortController();
  let shown: AbortController | undefined;
  let [printed, said, tries] = ['', '', 0];
  let [quiet, deadline]: (NodeJS.Timeout | undefined)[] = [];

  return new Promise<Elevated>((resolve, reject) => {
    const end = (failure?: UserError): void => {
      if (ended.signal.aborted) return;
      for (const timer of [quiet, deadline]) clearTimeout(timer);
      for (const each of [ended, shown]) each?.abort();
      child.stdout.off('data', hearOutput);
      child.stderr.off('data', hearErrors);
      if (failure === undefined) return resolve(child);
      abandon(child);
      reject(failure);
    };
    const giveUp = (cause: string, remedy?: string): void =>
      end(new UserError(`${cause}, so nothing was recorded.`, remedy));
    const cancel = (): void => giveUp("The request for an administrator's rights was cancelled");

    function show(passwordOf: string | null): void {
      clearTimeout(quiet);
      shown?.abort();
      const { signal } = (shown = new AbortController());
      void ask({ elevator, program, passwordOf, wasWrong: tries > 0 }, signal).then((password) => {
        if (signal.aborted) return;
        if (password === null) return cancel();
        if (passwordOf !== null) {
          child.stdin.write(`${password}\n`);
          tries++;
          deadline?.refresh();
        }
        show(null);
      });
    }
    // Whatever comes before the greeting is a notice of the machine's.
    function hearOutput(bytes: Buffer): void {
      printed = (printed + bytes.toString('latin1')).slice(-GREETING.length);
      if (printed === GREETING) end();
    }
    function hearErrors(bytes: Buffer): void {
      said = (said + bytes.toString()).slice(-LONGEST_COMPLAINT);
      const user = ASKS_FOR_PASSWORD.exec(said)?.[1];
      if (user === undefined) return;
      said = '';
      deadline?.refresh();
      show(user);
    }

    const seconds = patienceSeconds();
    quiet = setTimeout(() => show(null), QUIET_MS);
    deadline = setTimeout(
      () =>
        giveUp(`${elevator} got no answer in ${seconds} seconds`, 'Try again when you can answer.'),
      1000 * seconds,
    );
    child.stdout.on('data', hearOutput);
    child.stderr.on('data', hearErrors);
    child.stdin.on('error', () => undefined);
    child.on('error', (error) => (said = errorText(error)));
    child.on('close', (status) => end(refusal(elevator, request, status, said)));
    stop.addEventListener('abort', cancel, { signal: ended.signal });
    if (stop.aborted) cancel();
  });
}

/** Resolves once the program has sent its greeting. It must then keep quiet until it is spoken to. */
export async function elevate(request: RightsRequest): Promise<Elevated> {
  let failure = new UserError(
    `It takes an administrator's rights to run ${request.program}, and ${lackOfElevator()} to grant them.`,
    request.otherwise,
  );
  for (const elevator of elevators()) {
    try {
      return await startThrough(elevator, request);
    } catch (error) {
      if (!(error instanceof NoAgent)) throw error;
      failure = error;
    }
  }
  throw failure;
}
