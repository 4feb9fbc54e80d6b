import { WORD_RANGE } from '../binary/addresses.ts';
import { AddressSpace } from '../capture/address-space.ts';
import type { Capture } from '../capture/capture.ts';
import { UPPER_HALF_HIGH_WORD } from '../capture/module.ts';
import { RegisterAbi, type Sample } from '../capture/sample.ts';
import { Machine } from './machine.ts';
import type { Site, Sites } from './sites.ts';
import { Stepper } from './stepper.ts';
import type { StopCode } from './stop-reasons.ts';
import type { Trace } from './trace.ts';

/** The largest copy holds fewer return addresses than this. */
const MOST_FRAMES = 8200;
const LONGEST_EXEC_NS = 1e9;

/**
 * What all unwinders share: the first frame, the list of frames, and the ways to end.
 * One object is reused for every sample, and allocates only for an address that is new to it.
 */
export abstract class Walk {
  readonly machine: Machine;
  /** Leaf first. Only the first `depth` belong to the last sample. */
  readonly frames: Site[] = [];
  depth = 0;
  stop: StopCode = 'root';
  /** At least one step rests on a guess. */
  hasGuess = false;
  protected readonly capture: Capture;
  protected readonly stepper: Stepper;
  protected trace: Trace | undefined;
  private readonly sites: Sites;
  private space = new AddressSpace(0, false);

  constructor(capture: Capture, sites: Sites) {
    this.capture = capture;
    this.sites = sites;
    this.machine = new Machine(capture.arch, capture.start.stackBytes);
    this.stepper = new Stepper(this.machine);
  }

  /** Finds the caller of the last frame and adds it, or says why not. */
  protected abstract advance(site: Site, sample: Sample): StopCode | null;

  protected get knowsRegisters(): boolean {
    return true;
  }

  run(sample: Sample, trace?: Trace): void {
    this.trace = this.stepper.trace = trace;
    this.depth = 0;
    this.hasGuess = false;
    let stop = this.addLeaf(sample);
    while (stop === null) {
      stop =
        this.depth < MOST_FRAMES ? this.advance(this.frames[this.depth - 1], sample) : 'too-deep';
    }
    // An exiting thread keeps its registers for a while after its memory has gone.
    const isExiting = sample.inKernel && sample.stackLength === 0 && this.isExiting(sample);
    this.stop = isExiting ? 'no-user-state' : stop;
  }

  private isExiting(sample: Sample): boolean {
    for (let depth = 0; depth < sample.kernelDepth; depth++) {
      if (this.kernelSite(sample, depth).symbol?.name === 'do_exit') return true;
    }
    return false;
  }

  kernelSite({ chain }: Sample, depth: number): Site {
    const offset = upperHalfOffset(chain[2 * depth], chain[2 * depth + 1]);
    return this.sites.at(this.capture.modules.kernel, offset, depth > 0);
  }

  private addLeaf(sample: Sample): StopCode | null {
    const { machine } = this;
    const { pc } = machine.arch;
    if (sample.abi === RegisterAbi.none) return 'no-user-state';
    machine.load(sample);
    if (sample.inKernel && machine.valueOf(pc) === 0) return 'no-user-state';
    this.space = this.capture.processes.spaceAt(sample.pid, sample.time).moveTo(sample.time);
    const site = this.siteAt(machine.valueOf(pc), false);
    if (site) {
      this.addFrame(site);
      return sample.abi === RegisterAbi.bits32 ? 'unsupported-abi' : null;
    }
    const isNewProgram =
      this.space.startedByExec && sample.time - this.space.since < LONGEST_EXEC_NS;
    if (sample.inKernel && isNewProgram) return 'exec-in-progress';
    const { unmapped, unmappedHigh } = this.capture.modules;
    machine.readRegister(pc);
    this.addFrame(
      machine.high >= UPPER_HALF_HIGH_WORD
        ? this.sites.at(unmappedHigh, upperHalfOffset(machine.low, machine.high), false)
        : this.sites.at(unmapped, machine.word, false),
    );
    return 'unmapped-code';
  }

  /** Undefined where no code is mapped. */
  protected siteAt(address: number, isReturn: boolean): Site | undefined {
    // A call may be the last instruction of its mapping.
    const mapping = this.space.find(isReturn ? address - 1 : address);
    return mapping && this.sites.at(mapping.module, address - mapping.origin, isReturn);
  }

  protected addFrame(site: Site): void {
    this.frames[this.depth++] = site;
    this.trace?.enterFrame(site, this.knowsRegisters || this.depth === 1);
  }

  /** Adds the frame that the machine's pc now points at. */
  protected addCaller(isReturn: boolean): StopCode | null {
    const pc = this.machine.valueOf(this.machine.arch.pc);
    const site = this.siteAt(pc, isReturn);
    if (site === undefined) return pc === 0 ? 'null-return-address' : 'bad-return-address';
    this.addFrame(site);
    return null;
  }

  /** A stack is complete only on evidence that its last frame has no caller. */
  protected rootProof(site: Site): StopCode | null {
    if (site.isRoot && site.row) {
      this.trace?.useRow(site.row);
      return 'root';
    }
    const isEntry = site.row === null && site.isInEntryCode && this.machine.isAtProcessStart();
    return isEntry ? 'entry-point' : null;
  }
}

function upperHalfOffset(low: number, high: number): number {
  return (high - UPPER_HALF_HIGH_WORD) * WORD_RANGE + low;
}
