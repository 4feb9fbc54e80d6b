import type { Language } from '../../unwind/language.ts';
import type { Runtime } from '../../unwind/runtime.ts';
import { isNode } from './builtins.ts';
import { holdsV8, readLayout } from './heap/layout.ts';
import { NodeAdvice } from './node-advice.ts';
import { V8Collector } from './v8-collector.ts';
import { V8Steps } from './v8-steps.ts';
import { V8Weaver } from './v8-weaver.ts';

const javaScript: Language = {
  id: 'v8',
  title: 'JavaScript',
  mark: '_[js]',
  recognises: holdsV8,
  readLayout: ({ elf }) => readLayout(elf),
  createCollector: (runtime) => new V8Collector(runtime),
  createWeaver: (runtime, layout) => new V8Weaver(runtime, layout),
};

export const v8: Runtime = {
  isBinary: isNode,
  // Node writes one even while it only interprets, and what to advise depends on that.
  writesPerfMap: true,
  language: javaScript,
  createSteps: (walk) => new V8Steps(walk, v8),
  createAdviser: () => new NodeAdvice(javaScript),
};
