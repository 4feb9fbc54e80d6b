/**
 * The steps that cannot fail, which are nearly all, are taken in native/bulk/plain_steps.h. It is told
 * flat rules, finds just what the stepper would, and decides nothing.
 */
import type { Architecture } from '../arch/rules/architecture.ts';
import type { Module } from '../process/modules/module.ts';
import type { SpaceCursor } from '../process/space-cursor.ts';
import { unboxed } from '../support/columns.ts';
import { bulk, type Handle } from '../support/native.ts';
import { Basis, MOST_FRAMES } from './frame-list.ts';
import { recallRecord } from './frame-records.ts';
import { KeptRules } from './kept-rules.ts';
import { plainRuleOf, type PlainRule } from './plain-rule.ts';
import type { Runtime } from './runtime.ts';
import type { Site, Sites } from './sites.ts';
import type { Walk } from './walk.ts';

/** As in native/bulk/known_code.h. */
export const Question = {
  range: 0,
  site: 1,
  chainSite: 2,
  kernelSite: 3,
  isOrdinary: 4,
  isNoRoot: 5,
  isMapped: 6,
  process: 7,
} as const;
export const SiteFlag = { root: 1, host: 2, showsRecord: 4, exits: 8 };
export const NO_RULE = -1;

/** It leaves its answer in `PlainSteps.answers`. */
export type Ask = (question: number, a: number, b: number, c: number) => void;

interface Native {
  newWalker(facts: Pick<Architecture, 'sp' | 'fp' | 'pc' | 'addressMask'>): Handle;
  addRule(walker: Handle, rule: PlainRule): void;
  takeSteps(walker: Handle, ask: Ask, ...arrays: ArrayBufferView[]): void;
}

export class PlainSteps {
  readonly walker: Handle;
  readonly answers = new Float64Array(4);
  private readonly native = bulk<Native>();
  private readonly arch: Architecture;
  private readonly sites: Sites;
  private readonly runtimes: readonly Runtime[];
  private readonly rangeAt: SpaceCursor['binaryAt'];
  /** Both are by a module's id. */
  private readonly modules: Module[] = [];
  private readonly keptRules = new Map<number, KeptRules | undefined>();
  private readonly ruleIds = new Map<PlainRule, number>();
  private readonly hosts: ((site: Site) => boolean)[];
  private readonly state = new Float64Array(8);
  private readonly found = new Int32Array(MOST_FRAMES);

  constructor(
    arch: Architecture,
    sites: Sites,
    runtimes: readonly Runtime[],
    rangeAt: PlainSteps['rangeAt'],
  ) {
    [this.arch, this.sites, this.runtimes, this.rangeAt] = [arch, sites, runtimes, rangeAt];
    this.hosts = runtimes.flatMap(({ language }) => language?.isHost ?? []);
    this.walker = this.native.newWalker(arch);
  }

  private ruleOf(site: Site): PlainRule | null {
    if (site.plainRule !== undefined) return site.plainRule;
    const { module } = site;
    let kept = this.keptRules.get(module.id);
    if (kept === undefined && !this.keptRules.has(module.id))
      this.keptRules.set(module.id, (kept = KeptRules.of(module.binary)));
    const known = kept?.get(site);
    if (known) return (site.plainRule = known);
    const rule = plainRuleOf(site, this.arch, this.runtimes);
    // Names and other tables may come from a debug file, which the entry knows nothing of.
    if (rule && site.row?.source === 'eh_frame' && !site.wasNamed) kept?.add(site, rule);
    return (site.plainRule = rule);
  }

  private idOf(rule: PlainRule): number {
    let id = this.ruleIds.get(rule);
    if (id === undefined) {
      this.native.addRule(this.walker, rule);
      this.ruleIds.set(rule, (id = this.ruleIds.size));
    }
    return id;
  }

  readonly ask: Ask = (question, a, b, c) => {
    const { answers, hosts } = this;
    if (question === Question.range) {
      const { start = 0, end = 0, origin = 0, module } = this.rangeAt(a) ?? {};
      if (module) this.modules[module.id] = module;
      return answers.set([start, end, origin, module?.id ?? 0]);
    }
    const site = this.sites.at(this.modules[a], unboxed(b), c === 1);
    if (question === Question.chainSite) {
      answers[0] = site.id;
      answers[1] = NO_RULE;
      answers[2] =
        (recallRecord(site) ? SiteFlag.showsRecord : 0) | (site.isRoot ? SiteFlag.root : 0);
      return;
    }
    const rule = this.ruleOf(site);
    let flags = site.isRoot ? SiteFlag.root : 0;
    for (let at = 0; at < hosts.length; at++) if (hosts[at](site)) flags |= SiteFlag.host;
    answers[0] = site.id;
    answers[1] = rule ? this.idOf(rule) : NO_RULE;
    answers[2] = flags;
  };

  /** Adds as many frames as it can to a walk, and returns the last. */
  take(walk: Walk, from: Site): Site {
    const { machine, frames, slots, depth: first } = walk;
    const { stackCopy, stackLength } = machine.memory;
    if (stackCopy === undefined || stackLength === 0 || this.ruleOf(from) === null) return from;
    const { state, found } = this;
    state[0] = walk.thread.code.version;
    state[1] = machine.stackStart;
    state[2] = stackCopy.stackOffset;
    state[3] = stackLength;
    state[4] = machine.known >>> 0;
    state[5] = first;
    state[6] = Math.min(MOST_FRAMES - 1, slots.length);
    state[7] = from.isReturn ? 1 : 0;
    found[0] = from.id;
    this.native.takeSteps(
      this.walker,
      this.ask,
      this.answers,
      state,
      stackCopy.stack,
      machine.registers,
      found,
      walk.addresses,
      slots,
      walk.framePointers,
      walk.stackPointers,
    );
    const depth = (walk.depth = state[5] | 0);
    if (depth === first) return from;
    const { all } = this.sites;
    for (let frame = first; frame < depth; frame++) frames[frame] = all[found[frame - first]];
    walk.basis.fill(Basis.table, first, depth);
    machine.known = state[4] | 0;
    walk.stepper.returnSlot = slots[depth - 1];
    return frames[depth - 1];
  }
}
