<script setup lang="ts">
import { ref } from 'vue';
import type { Change, Request } from '../../../electron/contract/contract.ts';
import GlossaryTerm from '../../components/GlossaryTerm.vue';
import PagedRows from '../../components/PagedRows.vue';
import ProfileState from '../../components/ProfileState.vue';
import { usePickedRow } from '../../components/use-picked-row.ts';
import { usePages } from '../../engine/use-pages.ts';
import { useDialogs } from '../../stores/dialogs.ts';
import { useSettings } from '../../stores/settings.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { shortName } from '../../text/short-name.ts';
import { useChanges } from './use-changes.ts';

const COSTS = ['self', 'total'] as const;

const [workbench, dialogs, settings] = [useWorkbench(), useDialogs(), useSettings()];
const { request, spell, spellChange } = useChanges();
const search = ref('');
const order = ref<(typeof COSTS)[number]>('self');
const listed = (): Omit<Request<'listChanges'>, 'offset' | 'limit'> | null =>
  request.value && { ...request.value, order: order.value, search: search.value };
const query = ['listChanges', listed, () => workbench.pairRevision] as const;
const { total, page, rowAt, show, error, retry } = usePages(...query);
const { picked, pick } = usePickedRow(...query, { rowAt });

const toneOf = ({ before, after }: Change): string => (after > before ? 'bad' : 'shrank');
</script>

<template>
  <section class="pane changed">
    <p v-if="!request" class="hint">
      With two runs open, the functions whose cost changed are ranked here.
    </p>
    <template v-else>
      <div class="bar">
        <input
          v-model="search"
          type="search"
          placeholder="Filter by name"
          aria-label="Filter the changes"
        />
        <label>
          Largest change in
          <select v-model="order">
            <option v-for="cost in COSTS" :key="cost">{{ cost }}</option>
          </select>
        </label>
        <span v-if="page?.caveat" class="grow clip warn number" :title="page.caveat">{{
          page.caveat
        }}</span>
        <span v-else class="grow clip muted number">Functions are matched by name.</span>
      </div>
      <p v-if="total === 0 && search" class="hint">No function has that in its name.</p>
      <ProfileState
        v-else-if="error || !total"
        :error="error"
        :is-waiting="total === null"
        @retry="retry"
      />
      <template v-else>
        <div class="columns heading">
          <template v-for="cost in COSTS" :key="cost">
            <span class="number">Δ <GlossaryTerm :term="cost" /></span>
            <span class="number amounts"
              >{{ settings.scaleBaseline ? 'Before, scaled' : 'Before' }} → after</span
            >
          </template>
          <span>Function</span>
        </div>
        <PagedRows
          v-slot="{ row }"
          label="Changes by function"
          stays-put
          :total="total"
          :row-at="rowAt"
          :identify="(row) => row.function"
          :selected="picked?.index ?? null"
          @show="show"
          @pick="pick"
          v-on="{ menu: dialogs.offerTransforms }"
        >
          <template v-for="cost in COSTS" :key="cost">
            <span class="number" :class="toneOf(row[cost])">{{
              spellChange(row[cost], page?.sum ?? 0)
            }}</span>
            <span class="number muted amounts"
              >{{ spell(row[cost].before) }} → {{ spell(row[cost].after) }}</span
            >
          </template>
          <span :title="`${row.function} in ${row.module}`">
            <span class="mono">{{ shortName(row.function, 64) }}</span>
            <span v-if="row.total.before === 0" class="tag">new</span>
            <span v-else-if="row.total.after === 0" class="tag">gone</span>
          </span>
        </PagedRows>
      </template>
    </template>
  </section>
</template>

<style scoped>
.changed {
  container-type: inline-size;
}

.changed > * {
  --columns: 58px 136px 58px 136px 1fr;
}

@container (width < 720px) {
  .changed > * {
    --columns: 58px 58px 1fr;
  }

  .amounts {
    display: none;
  }
}

.shrank {
  color: var(--accent);
}

.tag {
  margin-left: 6px;
}
</style>
