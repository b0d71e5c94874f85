import { type Command, Option } from 'commander';
import { addUser, type Role, ROLES, setPassword } from '../../admin/auth/users';
import { ACTOR, opened, print, readSecret } from './command';

export function addUserCommands(program: Command): void {
  const user = program.command('user').description('manage who can sign in');
  user
    .command('add <email>')
    .description('add a user; asks for the password')
    .addOption(new Option('--role <role>').choices(ROLES).makeOptionMandatory())
    .action(async (email: string, { role }: { role: Role }) => {
      const password = await readSecret('Password');
      await opened(() => addUser(ACTOR, { email, role, password }));
      print(`Added ${email} as ${role}.`);
    });
  user
    .command('reset-password <email>')
    .description('set a new password and sign the user out')
    .action(async (email: string) => {
      const password = await readSecret('New password');
      await opened(() => setPassword(ACTOR, email, password));
      print(`Changed the password of ${email}.`);
    });
}
