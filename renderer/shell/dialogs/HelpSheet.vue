<script setup lang="ts">
import { GLOSSARY } from '../../components/glossary.ts';
import { useDialogs } from '../../stores/dialogs.ts';
import { spellKey } from '../commands/command.ts';
import { allCommands } from '../commands/menus.ts';

const dialogs = useDialogs();
const keys = [
  ...allCommands().flatMap(({ keys, title }) =>
    keys ? [[keys.map(spellKey).join(', '), title]] : [],
  ),
  ['F10', 'The menus'],
  ['Arrows', 'Move through a list, the tabs or the flame graph'],
  ['Enter, Esc', 'Zoom the flame graph in, and out'],
];
</script>

<template>
  <div class="bar">
    <strong class="grow">Keys and terms</strong>
    <button autofocus @click="dialogs.close()">Close</button>
  </div>
  <div class="sheet padded">
    <dl>
      <template v-for="[key, title] in keys" :key="key">
        <dt>
          <kbd>{{ key }}</kbd>
        </dt>
        <dd class="clip">{{ title }}</dd>
      </template>
    </dl>
    <dl>
      <template v-for="(meaning, term) in GLOSSARY" :key="term">
        <dt class="mono">{{ term }}</dt>
        <dd>{{ meaning }}</dd>
      </template>
    </dl>
  </div>
</template>

<style scoped>
.sheet {
  display: grid;
  grid-template-columns: minmax(0, 4fr) minmax(0, 5fr);
  align-items: start;
  gap: 24px;
}

dl {
  display: grid;
  grid-template-columns: max-content minmax(0, 1fr);
  align-items: baseline;
  gap: 2px 12px;
  margin: 4px 0;
}

dd {
  margin: 0;
}
</style>
