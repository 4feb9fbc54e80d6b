<script setup lang="ts">
/**
 * A list of any length, of which only the visible rows exist.
 *
 * Browsers cap an element's height at about 1.6 million rows, which defeats the usual virtual
 * lists. Past the cap, the scroll bar here gives only a proportion, and the wheel and the keys move
 * a position that we keep ourselves, so that every row can still be reached.
 */
import { computed, nextTick, ref, useTemplateRef, watch } from 'vue';
import { useAim } from './use-aim.ts';
import { useSize } from './use-size.ts';

const TALLEST_SPACER = 8_000_000;

const props = withDefaults(
  defineProps<{
    count: number;
    selected: number | null;
    label: string;
    rowHeight?: number;
    /** When it changes, the selected row is brought into sight again. */
    visit?: number;
    /** For a ranking, whose top matters more than a row that was selected elsewhere. */
    staysPut?: boolean;
    /** For rows that change places. One that takes another's gets a new element, and none of its events. */
    identify?: (index: number) => string | number | undefined;
  }>(),
  { rowHeight: 20, visit: 0, identify: () => '' },
);
const emit = defineEmits<{
  show: [first: number];
  pick: [index: number];
  menu: [event: MouseEvent];
}>();
defineSlots<{ default(props: { index: number }): unknown }>();

const viewport = useTemplateRef<HTMLElement>('viewport');
const size = useSize(viewport);
const aiming = useAim();
const wanted = ref(0);
let expectedScrollTop = 0;

const spacer = computed(() => Math.min(props.count * props.rowHeight, TALLEST_SPACER));
const farthest = computed(() => Math.max(0, props.count * props.rowHeight - size.height));
const scale = computed(() => farthest.value / Math.max(1, spacer.value - size.height) || 1);
const position = computed(() => Math.max(0, Math.min(wanted.value, farthest.value)));
const first = computed(() => Math.floor(position.value / props.rowHeight));
const visible = computed(() => {
  const length = Math.min(props.count - first.value, Math.ceil(size.height / props.rowHeight) + 1);
  return Array.from({ length }, (_, offset) => first.value + offset);
});

function syncScrollBar(): void {
  if (viewport.value === null || size.height === 0) return;
  viewport.value.scrollTop = position.value / scale.value;
  expectedScrollTop = viewport.value.scrollTop;
}

function moveTo(pixels: number): void {
  wanted.value = pixels;
  void nextTick(syncScrollBar);
}

function onScroll(): void {
  const top = viewport.value?.scrollTop ?? 0;
  if (top === expectedScrollTop || !viewport.value?.clientHeight) return;
  expectedScrollTop = top;
  wanted.value = top >= spacer.value - size.height - 1 ? farthest.value : top * scale.value;
}

function onWheel(event: WheelEvent): void {
  if (scale.value <= 1 || event.ctrlKey) return;
  event.preventDefault();
  moveTo(
    position.value +
      event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : props.rowHeight),
  );
}

function reveal(index: number): void {
  if (size.height === 0) return;
  const top = index * props.rowHeight;
  const [above, below] = [
    position.value - top,
    top + props.rowHeight - position.value - size.height,
  ];
  if (Math.max(above, below) > props.rowHeight) moveTo(top - (size.height - props.rowHeight) / 2);
  else if (above > 0 || below > 0) moveTo(position.value + (above > 0 ? -above : below));
}

function onKey(event: KeyboardEvent): void {
  const page = Math.max(1, Math.floor(size.height / props.rowHeight) - 1);
  const steps: Record<string, number | undefined> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  const step = steps[event.key];
  if (step === undefined || props.count === 0 || event.altKey) return;
  event.preventDefault();
  const index = Math.max(0, Math.min(props.count - 1, (props.selected ?? first.value - 1) + step));
  reveal(index);
  emit('pick', index);
}

watch(first, (index) => emit('show', index), { immediate: true });
// A hidden tab has no height and forgets its scrolling, so both are set again when it is shown.
watch(
  [
    () => props.selected,
    () => props.visit,
    () => size.height > 0,
    () => props.count > (props.selected ?? -1),
  ],
  () => {
    moveTo(wanted.value);
    if (props.selected !== null && !props.staysPut) reveal(props.selected);
  },
  { immediate: true },
);
</script>

<template>
  <div
    ref="viewport"
    class="scroll viewport"
    role="listbox"
    tabindex="0"
    :aria-label="label"
    v-on="aiming"
    @scroll="onScroll"
    @wheel="onWheel"
    @keydown="onKey"
    @contextmenu="emit('menu', $event)"
  >
    <div :style="{ height: `${spacer}px` }">
      <div class="window" :style="{ height: `${Math.min(size.height, spacer)}px` }">
        <div :style="{ marginTop: `${-(position % rowHeight)}px`, '--row': `${rowHeight}px` }">
          <div
            v-for="index in visible"
            :key="`${index} ${identify(index)}`"
            class="choice columns"
            role="option"
            :aria-selected="index === selected"
            :aria-posinset="index + 1"
            :aria-setsize="count"
            @click="emit('pick', index)"
            @contextmenu="emit('pick', index)"
          >
            <slot :index="index" />
          </div>
        </div>
      </div>
    </div>
  </div>
</template>

<style scoped>
.viewport {
  overflow-anchor: none;
  overflow-x: hidden;
  scrollbar-gutter: stable;
}

.window {
  position: sticky;
  top: 0;
  overflow: hidden;
}
</style>
