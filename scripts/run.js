// Runs a command in a checkout, installing and building first where needed. It imports nothing that needs installing.
import { ensureBuilt, ensureInstalled } from './steps.js';

const command = process.argv[2];
ensureInstalled();
await ensureBuilt({ app: command === 'start' || command === 'demo' });
await import(new URL('../dist/oarlock.js', import.meta.url).href);
