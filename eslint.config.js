import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import ts from 'typescript-eslint';

/** A folder of lib/ imports only from its own line and those below. docs/architecture.md says what each is for. */
const LAYERS = [
  ['cli'],
  ['demo'],
  ['server', 'stand-in'],
  ['jobs', 'api'],
  ['notify'],
  ['status'],
  ['desk', 'backup', 'privacy'],
  ['reconcile', 'webhooks'],
  ['ingest'],
  ['access'],
  ['feed'],
  ['entitlement'],
  ['journal', 'mirror', 'catalogue'],
  ['auth'],
  ['settings'],
  ['audit'],
  ['paddle'],
  ['platform'],
];

function forbid(...patterns) {
  return { 'no-restricted-imports': ['error', { patterns }] };
}

const NEXT = { regex: '^next(-auth)?(/|$)', message: 'In lib/, only auth/ and server/ import Next.' };
const SCREENS = { regex: '^@/|/(app|components)/', message: 'lib/ knows nothing of the screens.' };

const layers = LAYERS.flatMap((line, index) =>
  line.map((folder) => {
    const above = {
      regex: `^\\.\\./(${LAYERS.slice(0, index).flat().join('|')})/`,
      message: 'Imports go down the layers, never up.',
    };
    return {
      files: [`lib/${folder}/**`],
      rules: forbid(above, SCREENS, ...(['auth', 'server'].includes(folder) ? [] : [NEXT])),
    };
  }),
);

const PRISMA = {
  regex: '^@prisma/|/platform/(generated|sql)',
  message: 'Pages and routes reach the database through lib/.',
};
const DATABASE = { regex: '/platform/database$', allowImportNames: ['isEmbedded'], message: PRISMA.message };

export default defineConfig(
  globalIgnores(['**/.next', '**/dist', '**/generated', 'next-env.d.ts', 'test-results', 'test/fixtures', '.oarlock']),
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly', Response: 'readonly' } },
  },
  {
    files: ['{app,components,lib,client/src,example}/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: './tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-restricted-properties': [
        'error',
        { object: 'process', property: 'env', message: 'Only lib/platform/config.ts reads the environment.' },
      ],
    },
  },
  { files: ['lib/platform/config.ts'], rules: { 'no-restricted-properties': 'off' } },
  {
    files: ['{app,components}/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    rules: forbid(PRISMA, DATABASE),
  },
  {
    files: ['client/src/**'],
    rules: forbid({ regex: '^(?!\\./)', message: 'The client has no dependencies, and imports nothing from the app.' }),
  },
  // Playwright reads a fixture's dependencies from this pattern, so it must be there even when empty.
  { files: ['test/support/browser.ts'], rules: { 'no-empty-pattern': 'off' } },
  ...layers,
);
