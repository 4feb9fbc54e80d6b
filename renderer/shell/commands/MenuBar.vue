<script setup lang="ts">
/** The page draws its own menus, so that the window and a browser have the same ones. */
import { computed, ref, useTemplateRef } from 'vue';
import MenuList from './MenuList.vue';
import { menus } from './menus.ts';

const all = computed(menus);
const bar = useTemplateRef<HTMLElement>('bar');
const opened = ref<number | null>(null);
const current = ref(0);

function moveTo(index: number, isOpen = opened.value !== null): void {
  current.value = (index + all.value.length) % all.value.length;
  bar.value?.querySelectorAll<HTMLElement>('[aria-haspopup]')[current.value].focus();
  opened.value = isOpen ? current.value : null;
}

window.addEventListener('keydown', (event) => {
  if (event.key !== 'F10' || event.shiftKey) return;
  event.preventDefault();
  moveTo(0, true);
});
</script>

<template>
  <nav
    ref="bar"
    role="menubar"
    @keydown.left.exact.prevent="moveTo(current - 1)"
    @keydown.right.exact.prevent="moveTo(current + 1)"
  >
    <div v-for="({ title, groups }, index) in all" :key="title" role="none">
      <button
        role="menuitem"
        aria-haspopup="menu"
        :aria-expanded="opened === index"
        :tabindex="index === current ? 0 : -1"
        @click="moveTo(index, opened !== index)"
        @pointerenter="opened !== null && opened !== index && $event.buttons === 0 && moveTo(index)"
        @keydown.down.prevent="moveTo(index, true)"
      >
        {{ title }}
      </button>
      <MenuList
        v-if="opened === index"
        class="list"
        :label="title"
        :groups="groups"
        @close="opened === index && (opened = null)"
      />
    </div>
  </nav>
</template>

<style scoped>
nav {
  display: flex;
}

div {
  position: relative;
}

button {
  border-color: transparent;
  background: none;
}

button:hover,
[aria-expanded='true'] {
  background: var(--selected);
}

.list {
  position: absolute;
  top: 100%;
  left: 0;
}
</style>
