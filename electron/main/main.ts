import {
  app,
  BrowserWindow,
  dialog,
  ipcMain,
  Menu,
  protocol,
  session,
  utilityProcess,
} from 'electron';
import { startApplication } from './application.ts';

void startApplication(
  { app, BrowserWindow, dialog, ipcMain, Menu, protocol, session, utilityProcess },
  process.argv.slice(1),
);
