import type { Language } from '../../unwind/language.ts';
import type { Runtime, RuntimeSteps } from '../../unwind/runtime.ts';
import type { Walk } from '../../unwind/walk.ts';
import { createGuessedSteps } from './guessed-steps.ts';
import { InliningAdvice } from './inlining-advice.ts';
import { dispatchAfterReturn } from './interpreter-code.ts';
import { JvmCollector } from './jvm-collector.ts';
import { readJvmLayout } from './jvm-layout.ts';
import { JvmSteps } from './jvm-steps.ts';
import { JvmWeaver } from './jvm-weaver.ts';
import { KeptJvm } from './kept-jvm.ts';

const isJvm = (path: string): boolean => path.endsWith('/libjvm.so');

export const java: Language = {
  id: 'hotspot',
  title: 'Java',
  mark: '_[j]',
  ownsGeneratedCode: true,
  recognises: (_elf, path) => isJvm(path),
  readLayout: readJvmLayout,
  createCollector: (live) => new JvmCollector(live),
  createWeaver: (kept) => new JvmWeaver(kept),
};

function jvmOf({ thread, machine }: Walk): KeptJvm | undefined {
  const kept = thread.code.runtimeOf?.(java);
  return kept && KeptJvm.of(kept, machine.arch);
}

function createSteps(walk: Walk): RuntimeSteps {
  const [described, guessed] = [new JvmSteps(walk), createGuessedSteps(walk)];
  return {
    advance(site) {
      const { code } = walk.thread;
      if (site.module.kind !== 'anonymous' || !code.runs(hotspot)) return undefined;
      const jvm = jvmOf(walk);
      const outcome = jvm && described.advance(jvm, site);
      return outcome === undefined ? guessed.advance(site) : outcome;
    },
  };
}

export const hotspot: Runtime = {
  isBinary: isJvm,
  language: java,
  createSteps,
  createAdviser: () => new InliningAdvice(jvmOf),
  returnsWithoutCall: (code, address) =>
    code.runs(hotspot) && code.generated.ask(dispatchAfterReturn, address) !== null,
};
