import { afterEach, beforeEach, expect, it } from 'vitest';
import { createFirstAdmin, setupLink } from '@/lib/admin/auth/first-admin';
import { signInAs } from '@/lib/admin/auth/matching';
import { waysIn } from '@/lib/admin/auth/methods';
import { checkPassword, startSession, userOfSession } from '@/lib/admin/auth/sessions';
import { createSignInLink, redeemSignInLink } from '@/lib/admin/auth/sign-in-link';
import { addUser, listUsers, removeUser, setRole, undoMatch } from '@/lib/admin/auth/users';
import { config, setVariables } from '@/lib/platform/config';
import { PASSWORD } from '../support/instance';
import { dump, sql, withOarlock } from '../support/oarlock';

// These are only names: nothing in this file calls a provider.
const ISSUER = 'https://id.example';
const OTHER_ISSUER = 'https://other.example';
const ON = { OIDC_ISSUER: ISSUER, OIDC_CLIENT_ID: 'id', OIDC_CLIENT_SECRET: 'secret', OARLOCK_PASSWORD_SIGN_IN: '' };
const OFF = { OIDC_ISSUER: '', OIDC_CLIENT_ID: '', OIDC_CLIENT_SECRET: '', OARLOCK_PASSWORD_SIGN_IN: '' };

withOarlock();
beforeEach(() => setVariables(ON));
afterEach(() => setVariables(OFF));

const add = (name, role = 'admin', password = '') => addUser('test', { email: `${name}@example.com`, role, password });
const as = (subject, name, more = {}) =>
  signInAs({ issuer: ISSUER, subject, email: `${name}@example.com`, emailVerified: true, ...more });
const refusalOf = (signIn) => signIn.catch((error) => error.refusal);
const linkFor = async (name) => new URL(await createSignInLink('test', `${name}@example.com`)).searchParams.get('link');

it('matches by email once, and then by subject whatever the email has become', async () => {
  await add('kim');
  await add('lee', 'support');
  await as('1', 'Kim');
  for (const signIn of [as('1', 'renamed'), as('1', 'lee'), as('1', 'kim', { email: undefined, emailVerified: false })])
    expect(await userOfSession(await signIn)).toMatchObject({ email: 'kim@example.com' });
  expect(await refusalOf(as('2', 'kim'))).toBe('taken');
  expect(await sql(`SELECT actor, detail FROM audit_entries WHERE action = 'user.matched'`)).toEqual([
    { actor: 'kim@example.com', detail: `Subject 1 at ${ISSUER}` },
  ]);
  expect(await sql(`SELECT FROM audit_entries WHERE action = 'user.signed_in'`)).toHaveLength(4);
});

it('stores nothing for those whom it refuses', async () => {
  await add('kim');
  const stored = () => dump(['users', 'audit_entries', 'sessions', 'sign_in_attempts']);
  const before = await stored();
  expect(await refusalOf(as('1', 'nobody'))).toBe('stranger');
  // The Kelvin sign becomes "k" in lower case.
  expect(await refusalOf(as('1', '\u212Aim'))).toBe('stranger');
  for (const name of ['kim', 'nobody'])
    expect(await refusalOf(as('1', name, { emailVerified: false }))).toBe('unverified');
  expect(await stored()).toEqual(before);
});

it('matches only one of two accounts that arrive together with the same email', async () => {
  await add('kim');
  const outcomes = await Promise.all(['1', '2'].map((subject) => refusalOf(as(subject, 'kim').then(() => 'in'))));
  expect(outcomes.sort()).toEqual(['in', 'taken']);
});

it('carries neither a match nor a session over to another provider, until the match is undone', async () => {
  await add('kim');
  const session = await as('1', 'kim');
  setVariables({ OIDC_ISSUER: OTHER_ISSUER });
  expect(await userOfSession(session)).toBeNull();
  expect(await refusalOf(as('1', 'nobody', { issuer: OTHER_ISSUER }))).toBe('stranger');
  expect(await refusalOf(as('1', 'kim', { issuer: OTHER_ISSUER }))).toBe('taken');
  expect((await listUsers()).map(waysIn)).toEqual([expect.stringMatching(/^Cannot sign in. Matched at another/)]);
  await undoMatch('test', 'kim@example.com');
  await expect(undoMatch('test', 'kim@example.com')).rejects.toThrow('not matched');
  expect(await userOfSession(await as('9', 'kim', { issuer: OTHER_ISSUER }))).toMatchObject({ role: 'admin' });
});

it('follows a changed role and a removal at the next request', async () => {
  await add('kim');
  await add('lee');
  const session = await as('1', 'kim');
  await setRole('test', 'kim@example.com', 'support');
  expect(await userOfSession(session)).toMatchObject({ role: 'support' });
  await removeUser('test', 'kim@example.com');
  expect(await userOfSession(session)).toBeNull();
  expect(await refusalOf(as('1', 'kim'))).toBe('stranger');
});

it('sends a user back to the provider after twelve hours, long before a password is asked for again', async () => {
  await add('kim', 'admin', PASSWORD);
  const sessions = [await as('1', 'kim'), await startSession(await checkPassword('kim@example.com', PASSWORD))];
  await sql(`UPDATE sessions SET expires_at = expires_at - interval '12 hours 1 minute'`);
  expect(await Promise.all(sessions.map(userOfSession))).toMatchObject([null, { role: 'admin' }]);
});

it('takes no password for a user who has none, and adds such a user only where there is a provider', async () => {
  await add('kim');
  expect(await checkPassword('kim@example.com', '')).toBeNull();
  setVariables(OFF);
  await expect(add('lee')).rejects.toThrow('A password needs');
  expect((await listUsers()).map(waysIn)).toEqual(['Cannot sign in until given a password.']);
});

it('makes the first admin with passwords off, and neither takes nor checks one', async () => {
  setVariables({ OARLOCK_PASSWORD_SIGN_IN: '0' });
  const token = new URL(await setupLink()).searchParams.get('token');
  await expect(createFirstAdmin(token, 'kim@example.com', PASSWORD)).rejects.toThrow('Passwords are turned off');
  await createFirstAdmin(token, 'kim@example.com', '');
  expect(await userOfSession(await as('1', 'kim'))).toMatchObject({ role: 'admin' });
  await expect(checkPassword('kim@example.com', PASSWORD)).rejects.toThrow('Passwords are turned off');
});

it('lets a link sign in once and in time, and never takes a session for a link or a link for a session', async () => {
  await add('kim');
  const token = await linkFor('kim');
  const [{ id }] = await sql('SELECT id FROM sessions');
  expect([await userOfSession(id), await redeemSignInLink(id)]).toEqual([null, null]);
  const sessions = (await Promise.all([token, token].map(redeemSignInLink))).filter(Boolean);
  expect(await Promise.all(sessions.map(userOfSession))).toMatchObject([{ email: 'kim@example.com' }]);
  expect(await redeemSignInLink(sessions[0])).toBeNull();

  const late = await linkFor('kim');
  await sql(`UPDATE sessions SET expires_at = expires_at - interval '16 minutes'`);
  expect(await redeemSignInLink(late)).toBeNull();
});

it.each([
  [{ OIDC_CLIENT_SECRET: '' }, 'Set OIDC_CLIENT_SECRET too'],
  [{ OIDC_ISSUER: '', OIDC_CLIENT_ID: '' }, 'Set OIDC_ISSUER and OIDC_CLIENT_ID too'],
  [{ ...OFF, OARLOCK_PASSWORD_SIGN_IN: '0' }, 'would leave no way to sign in'],
  [{ OARLOCK_PASSWORD_SIGN_IN: 'false' }, 'OARLOCK_PASSWORD_SIGN_IN must be 1 or 0'],
  [{ OIDC_ISSUER: 'id.example' }, 'OIDC_ISSUER must look like'],
  [{ OIDC_ISSUER: 'http://localhost.example' }, 'OIDC_ISSUER must begin with https://'],
  [{ OIDC_ISSUER: `${ISSUER}/.well-known/openid-configuration` }, 'OIDC_ISSUER must be the issuer alone'],
])('refuses the settings %o', (settings, words) => {
  setVariables(settings);
  expect(config).toThrow(words);
});
