import { reactive, watch, type Ref } from 'vue';

/** The size of an element's content, kept up to date. */
export function useSize(element: Readonly<Ref<HTMLElement | null>>): {
  width: number;
  height: number;
} {
  const size = reactive({ width: 0, height: 0 });
  watch(
    element,
    (target, _, onCleanup) => {
      if (target === null) return;
      const observer = new ResizeObserver(() => {
        [size.width, size.height] = [target.clientWidth, target.clientHeight];
      });
      observer.observe(target);
      onCleanup(() => observer.disconnect());
    },
    { immediate: true },
  );
  return size;
}
