import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';

const workerd = createRequire(import.meta.url)('workerd');

/** Serves worker.ts with none of Node's APIs. Whatever it fetches goes to `outbound`, so it can reach nothing else. */
export async function startWorkerd(folder, outbound) {
  await build({
    entryPoints: ['test/client/worker.ts'],
    bundle: true,
    format: 'esm',
    outfile: join(folder, 'worker.js'),
  });
  const config = join(folder, 'workerd.capnp');
  writeFileSync(
    config,
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "site", worker = (
          modules = [(name = "worker.js", esModule = embed "worker.js")],
          compatibilityDate = "2025-01-01",
          globalOutbound = "oarlock",
        )),
        (name = "oarlock", external = (address = "${new URL(outbound).host}", http = ())),
      ],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "site")],
    );`,
  );
  const child = spawn(workerd.default, ['serve', config, '--control-fd=3'], {
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  });
  const ended = once(child, 'exit').then(([code]) => Promise.reject(new Error(`workerd ended with ${code}.`)));
  const { port } = JSON.parse(await Promise.race([once(child.stdio[3], 'data'), ended]));
  return {
    runCase: async (name, setting) =>
      (await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: JSON.stringify({ name, setting }) })).json(),
    stop: () => child.kill('SIGKILL'),
  };
}
