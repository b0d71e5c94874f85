import { type Command, Option } from 'commander';
import { webhookUrl } from '../../admin/settings/addresses';
import { KEY_SCOPES, type KeyScope } from '../../admin/settings/credentials';
import { addDestination, lastDestinationWarning, revokeDestination } from '../../admin/settings/destinations';
import { checkAndSetPaddleKey } from '../../operations/connect/save-key';
import { createSiteKey } from '../../admin/settings/site-keys';
import { environmentOption, type InEnvironment, inScope, print, readSecret, remark } from './command';
import { addEndpoint } from '../../operations/outbound/endpoints';

type Named = InEnvironment & { name: string };

function addDestinationCommands(destination: Command): void {
  destination
    .command('add')
    .description('add a destination; asks for its signing secret')
    .addOption(environmentOption())
    .requiredOption('--name <name>')
    .action(async (options: Named) => {
      const secret = await readSecret('Signing secret');
      await inScope(options, (scope) => addDestination(scope, options.name, secret), 'create');
      print(`Added ${options.name}. Paddle should deliver to ${webhookUrl(options.environment)}`);
    });
  destination
    .command('revoke')
    .description('stop accepting its secret')
    .addOption(environmentOption())
    .requiredOption('--name <name>')
    .action(async (options: Named) => {
      const { names, last } = await inScope(options, (scope) => revokeDestination(scope, options.name));
      print(`Revoked ${names.join(' and ')}${names.length > 1 ? ', which have the same secret' : ''}.`);
      if (last) remark(lastDestinationWarning(options.environment));
    });
}

export function addSettingsCommands(program: Command): void {
  addDestinationCommands(program.command('destination').description('manage Paddle’s signing secrets'));

  program
    .command('key')
    .description('manage site keys')
    .command('create')
    .description('print a new key, which is shown only this once')
    .addOption(environmentOption())
    .addOption(new Option('--scope <scope>').choices(KEY_SCOPES).makeOptionMandatory())
    .requiredOption('--name <name>')
    .action(async (options: Named & { scope: KeyScope }) =>
      print(await inScope(options, (scope) => createSiteKey(scope, options.name, options.scope), 'create')),
    );

  program
    .command('endpoint')
    .description('manage the webhooks to your site')
    .command('add')
    .description('add an endpoint, and print its signing secret, which is shown only this once')
    .addOption(environmentOption())
    .requiredOption('--url <url>')
    .action(async (options: InEnvironment & { url: string }) =>
      print(await inScope(options, (scope) => addEndpoint(scope, options.url), 'create')),
    );

  program
    .command('paddle-key')
    .description('manage Paddle’s API key')
    .command('set')
    .description('save the key, unless Paddle refuses it or it is another account’s; asks for it')
    .addOption(environmentOption())
    .option('--expires <date>', 'the day that it expires, such as 2030-01-31')
    .action(async (options: InEnvironment & { expires?: string }) => {
      const key = await readSecret('Paddle API key');
      const fault = await inScope(options, (scope) => checkAndSetPaddleKey(scope, key, options.expires), 'create');
      print(`Saved the ${options.environment} API key.`);
      if (fault) remark(`It could not be checked. ${fault.message}`);
    });
}
