<script setup lang="ts">
const MEANINGS = {
  cfa: 'Canonical frame address: the stack pointer just before the call that made this frame. Saved registers are found relative to it.',
  ra: 'Return address. c-8 means stored at CFA - 8; u means still in its register, or that there is no caller.',
  fp: "The caller's frame pointer. c-16 means stored at CFA - 16; u means that the register is unchanged.",
};

defineProps<{ term: keyof typeof MEANINGS }>();
</script>

<template>
  <abbr :title="MEANINGS[term]">{{ term }}</abbr>
</template>
