<script setup lang="ts">
import { computed } from 'vue';
import type { Symbolization } from '../../../electron/contract/contract.ts';

const { names } = defineProps<{ names: Symbolization }>();

const ORIGINS = {
  profile: 'the profile itself',
  remote: 'the profiled server',
  runtime: "the runtime's own structures, which Decision shows",
};

const steps = computed(() => {
  const { address, mapping, segment, bias, elfAddress, nameSource, nameFile, aliases } = names;
  const isGiven = nameSource === 'profile' || nameSource === 'remote' || nameSource === 'runtime';
  const origin = isGiven
    ? ORIGINS[nameSource]
    : [nameSource, nameFile].filter(Boolean).join(' in ');
  return [
    ['Runtime address', address],
    ['Mapping', mapping && `${mapping.start}..${mapping.end} from file offset ${mapping.offset}`],
    ['Load segment', segment && `offset ${segment.offset}, address ${segment.address}`],
    ['Bias', bias && `${bias} = start − file offset + segment offset − segment address`],
    ['ELF address', elfAddress && `${elfAddress} = runtime address − bias`],
    ['Named by', origin || 'nothing'],
    ['Also called', aliases.join(', ')],
    ['Lines from', names.lineFile],
  ].filter(([, text]) => text);
});
</script>

<template>
  <div data-test="frame-names">
    <strong class="mono">{{ names.function ?? 'No name' }}</strong>
    <p v-if="names.segment?.inferred" class="callout warn">
      The load segment is inferred: the profile does not give it, and a debug file has lost its
      offset.
    </p>
    <dl>
      <template v-for="[step, text] in steps" :key="step ?? ''">
        <dt class="muted">{{ step }}</dt>
        <dd class="mono">{{ text }}</dd>
      </template>
    </dl>
  </div>
</template>
