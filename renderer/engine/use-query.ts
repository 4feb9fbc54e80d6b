import {
  computed,
  inject,
  onScopeDispose,
  shallowRef,
  watch,
  type ComputedRef,
  type InjectionKey,
  type Ref,
  type ShallowRef,
} from 'vue';
import type { Method, Request, Responses } from '../../electron/contract/contract.ts';
import { messageOf } from '../text/format.ts';
import { call } from './client.ts';
import { afterFirstDrawn, drawFirst } from './draw-first.ts';
import { namesRevision } from './names-revision.ts';

export interface Query<M extends Method> {
  /** The last answer. It stays while the next is on its way, so that panes do not flicker. */
  data: ShallowRef<Responses[M] | null>;
  /** The same, but null while it answers another request. For answers that take long. */
  current: ComputedRef<Responses[M] | null>;
  /** The request that `data` answers. */
  answered: ShallowRef<Request<M> | null>;
  /** There is a request, and neither an answer to it nor a failure yet. */
  isAwaited: ComputedRef<boolean>;
  error: ShallowRef<string | null>;
  retry: () => void;
}

/** Each pane provides this. A hidden one asks nothing until it is shown. */
export const IS_SHOWN: InjectionKey<Readonly<Ref<boolean>>> = Symbol('is shown');
/** And this, which its lists set. Meanwhile what it shows is not renewed, so that no row moves from under a click. */
export const IS_AIMED_AT: InjectionKey<Ref<boolean>> = Symbol('is aimed at');

const LONGEST_REST_MS = 1000;
/** Their answers to a new request come before all others. */
const DRAWN_FIRST: Method[] = [
  'flameGraph',
  'changeGraph',
  'compareGraph',
  'locateBox',
  'inspectSample',
];

/** The binary or the profile that a request is about. */
function topicOf(request: unknown): unknown {
  const { binary, reading } = (request ?? {}) as { binary?: string; reading?: number };
  return binary ?? reading;
}

/**
 * Keeps an answer current: asks again when the request or `revision` changes. Only one call is
 * under way for one binary or profile, so a fast-changing request never queues work in the engine,
 * and a small binary never waits for a huge one. After an answer,
 * a new revision waits as long as that took, which leaves the engine time for what the user asks.
 */
export function useQuery<M extends Method>(
  method: M,
  request: () => Request<M> | null,
  revision: () => unknown = () => 0,
): Query<M> {
  const data: Query<M>['data'] = shallowRef(null);
  const answered: Query<M>['answered'] = shallowRef(null);
  const error = shallowRef<string | null>(null);
  const isShown = inject(IS_SHOWN, shallowRef(true));
  const isAimedAt = inject(IS_AIMED_AT, shallowRef(false));
  const goesFirst = DRAWN_FIRST.includes(method);
  const settled = shallowRef('null');
  /** The turn of asking that is under way. */
  let turn: { topic: unknown } | null = null;
  let isStale = false;
  let isOutdated = false;
  let restUntil = 0;
  /** A newer answer to the request that `data` answers. */
  let heldBack: Responses[M] | null = null;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function ask(asked: Request<M> | null): Promise<void> {
    let answer: Responses[M] | null = null;
    let failure: string | null = null;
    try {
      const holdsOthersUp = goesFirst && JSON.stringify(asked) !== JSON.stringify(answered.value);
      const calling = asked && call(method, asked);
      answer = calling && (await (holdsOthersUp ? drawFirst(calling) : calling));
    } catch (cause) {
      failure = messageOf(cause);
    }
    if (JSON.stringify(asked) !== JSON.stringify(request())) return;
    const isRenewal = JSON.stringify(asked) === JSON.stringify(answered.value);
    heldBack = isRenewal && isAimedAt.value ? answer : null;
    if (heldBack !== null) return;
    [data.value, answered.value, error.value] = [answer, answer && asked, failure];
    settled.value = JSON.stringify(asked);
  }

  async function refresh(): Promise<void> {
    clearTimeout(timer);
    isStale = true;
    if (turn && turn.topic === topicOf(request())) return;
    const own = (turn = { topic: topicOf(request()) });
    while (turn === own && isStale && isShown.value) {
      if (!goesFirst && request() !== null) await afterFirstDrawn();
      const began = performance.now();
      isStale = isOutdated = false;
      await ask(request());
      restUntil = performance.now() + Math.min(LONGEST_REST_MS, performance.now() - began);
    }
    if (turn !== own) return;
    turn = null;
    if (isOutdated && isShown.value) refreshAfterRest();
  }

  function refreshAfterRest(): void {
    isOutdated = true;
    clearTimeout(timer);
    if (turn === null) timer = setTimeout(() => void refresh(), restUntil - performance.now());
  }

  watch(() => JSON.stringify(request()), refresh, { immediate: true });
  watch(() => JSON.stringify(revision()), refreshAfterRest);
  watch(namesRevision, () => typeof topicOf(request()) === 'string' && refreshAfterRest());
  watch(isShown, () => (isStale || isOutdated) && refresh());
  watch(isAimedAt, () => {
    if (!isAimedAt.value && heldBack !== null) [data.value, heldBack] = [heldBack, null];
  });
  onScopeDispose(() => clearTimeout(timer));
  const current = computed(() =>
    JSON.stringify(answered.value) === JSON.stringify(request()) ? data.value : null,
  );
  function retry(): void {
    error.value = null;
    void refresh();
  }
  const isAwaited = computed(
    () => request() !== null && settled.value !== JSON.stringify(request()),
  );
  return { data, current, answered, isAwaited, error, retry };
}
