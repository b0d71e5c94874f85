/** Where things are in Paddle's dashboard. docs/connecting-paddle.md names them too. */
export const PADDLE_MENUS = {
  destinations: 'Events → Notifications',
  apiKeys: 'My account → Settings → Authentication',
};
