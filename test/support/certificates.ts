import { execFileSync } from 'node:child_process';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from './programs';

export const OPENSSL = findProgram('openssl');

/** Makes an authority in `folder`, as a provider has one, and a certificate from it for `localhost` alone. */
export function issueCertificate(folder, owner = {}) {
  const [ca, caKey, cert, key] = ['ca.crt', 'ca.key', 'server.crt', 'server.key'].map((name) => join(folder, name));
  const request = ['req', '-x509', '-days', '2', '-nodes', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256'];
  const issue = (...flags) => execFileSync(OPENSSL, [...request, ...flags], { stdio: 'pipe' });
  issue('-subj', '/CN=Test authority', '-keyout', caKey, '-out', ca);
  issue(
    ...['-subj', '/CN=localhost', '-keyout', key, '-out', cert, '-CA', ca, '-CAkey', caKey],
    ...['-addext', 'subjectAltName=DNS:localhost', '-addext', 'basicConstraints=CA:FALSE'],
  );
  if (owner.uid) chownSync(key, owner.uid, owner.gid);
  return { ca, cert, key };
}
