<script setup lang="ts">
import { meaningOf } from './glossary.ts';

defineProps<{ term: string }>();
</script>

<template>
  <abbr :title="meaningOf(term)">{{ term }}</abbr>
</template>
