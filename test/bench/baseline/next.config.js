export default {
  compress: false,
  poweredByHeader: false,
  agentRules: false,
  typescript: { ignoreBuildErrors: true },
  serverExternalPackages: ['@prisma/adapter-pg', '@supabase/stripe-sync-engine'],
  experimental: { agentUpgrade: false, preloadEntriesOnStart: false },
};
