import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** Paddle's published openapi.yaml and webhook-examples/. They are Paddle's, so they are not kept in this project. */
export const PADDLE_FILES = resolve(process.env.TEST_PADDLE_FILES ?? '../shared/paddle');
export const ABSENT = !existsSync(PADDLE_FILES);
