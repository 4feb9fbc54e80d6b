import { ref } from 'vue';

const preference = matchMedia('(prefers-color-scheme: dark)');

/** For what CSS cannot colour: the canvas and Monaco. */
export const isDark = ref(preference.matches);

preference.addEventListener('change', () => (isDark.value = preference.matches));
