import { expect, it } from 'vitest';
import { createFirstAdmin, setupLink } from '@/lib/admin/auth/first-admin';
import { checkPassword, startSession, userOfSession } from '@/lib/admin/auth/sessions';
import { addUser, listUsers, removeUser, setPassword, setRole } from '@/lib/admin/auth/users';
import { PASSWORD } from '../support/instance';
import { sql, withOarlock } from '../support/oarlock';

withOarlock();

const add = (email, role) => addUser('test', { email, role, password: PASSWORD });

it('makes exactly one admin from the link, even when it is used twice at once', async () => {
  const token = new URL(await setupLink()).searchParams.get('token');
  await expect(createFirstAdmin('guess', 'a@example.com', PASSWORD)).rejects.toThrow('not valid');
  await Promise.allSettled(['a', 'b'].map((name) => createFirstAdmin(token, `${name}@example.com`, PASSWORD)));
  expect(await listUsers()).toHaveLength(1);
  expect(await setupLink()).toBeNull();
});

it('stops after ten wrong passwords, for that address alone and for a while', async () => {
  await add('a@example.com', 'admin');
  await add('b@example.com', 'support');
  for (let guess = 0; guess < 10; guess += 1) expect(await checkPassword('a@example.com', 'wrong')).toBeNull();
  await expect(checkPassword(' A@example.com', PASSWORD)).rejects.toThrow('Too many attempts');
  expect(await checkPassword('b@example.com', PASSWORD)).toMatchObject({ role: 'support' });
  await sql(`UPDATE sign_in_attempts SET since = now() - interval '16 minutes'`);
  expect(await checkPassword('a@example.com', PASSWORD)).toMatchObject({ role: 'admin' });
});

it('ends sessions with a new password or a removal, and keeps the last admin', async () => {
  await add('a@example.com', 'admin');
  await add('b@example.com', 'support');
  const sessions = await Promise.all((await listUsers()).map(startSession));
  await setPassword('test', 'a@example.com', 'another long password');
  await removeUser('test', 'b@example.com');
  expect(await Promise.all(sessions.map(userOfSession))).toEqual([null, null]);
  await expect(setRole('test', 'a@example.com', 'support')).rejects.toThrow('no admin');
  await expect(removeUser('test', 'a@example.com')).rejects.toThrow('no admin');
});
