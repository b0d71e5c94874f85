import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';

/** Runs the install step in a checkout that has no dependencies, and whose install runs `script`. */
function installWith(script) {
  const folder = mkdtempSync(join(tmpdir(), 'oarlock-checkout-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync('scripts', join(folder, 'scripts'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ type: 'module', scripts: { postinstall: script } }));
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages: { '': {} } }));
  const step = "(await import('./scripts/steps.js')).ensureInstalled()";
  return spawnSync(process.execPath, ['--input-type=module', '--eval', step], { cwd: folder, encoding: 'utf8' });
}

const NOISE = 'seq 200; expr 6 \\* 111 >&2';

it('shows one line of progress for a step that works, whatever the step prints', () => {
  expect(installWith(NOISE)).toMatchObject({ status: 0, stdout: '', stderr: 'Installing dependencies…\n' });
});

it('shows all that a failed step printed, and then which step it was', () => {
  const { status, stdout, stderr } = installWith(`${NOISE}; exit 3`);
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr.split('\n')).toEqual(expect.arrayContaining(['1', '200', '666']));
  expect(stderr).toMatch(/\noarlock: `npm ci [^\n]+` failed\.\n$/);
});
