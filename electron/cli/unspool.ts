#!/usr/bin/env node
import { loadChunk } from './code-cache.ts';

loadChunk('command.cjs');
