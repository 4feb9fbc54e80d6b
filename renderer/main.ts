import 'dockview-vue/dist/styles/dockview.css';
import './styles/theme.css';
import './styles/base.css';
import { createPinia } from 'pinia';
import { createApp } from 'vue';
import WorkbenchShell from './shell/WorkbenchShell.vue';

createApp(WorkbenchShell).use(createPinia()).mount('#app');
