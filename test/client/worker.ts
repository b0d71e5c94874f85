import { runCase } from './cases.ts';

export default {
  async fetch(request) {
    const { name, setting } = await request.json();
    return Response.json(await runCase(name, setting).catch((error) => ({ threw: error.stack })));
  },
};
