<script setup lang="ts">
/** The engine's words, with each term of art explained on hover. */
import GlossaryTerm from './GlossaryTerm.vue';

const TERM = /\b(CFA|FDE|CIE|CFI|DWARF|eh_frame|debug_frame|pclntab|sframe|SFrame|PLT|build id)\b/;

defineProps<{ text: string }>();
</script>

<template>
  <template v-for="(part, index) in text.split(TERM)" :key="index">
    <GlossaryTerm v-if="index % 2 === 1" :term="part" />
    <template v-else>{{ part }}</template>
  </template>
</template>
