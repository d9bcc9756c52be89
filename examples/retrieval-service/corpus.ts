/** The help pages of an imaginary note-taking app. */
export const CORPUS = [
  [
    'password-rules',
    'A password needs twelve characters. A reset password must differ from the last password.',
  ],
  [
    'password-reset',
    'To reset your password, choose Forgot password on the sign-in page and open the link we mail.',
  ],
  [
    'two-factor',
    'Two-factor codes come from an authenticator app. Keep the recovery codes somewhere safe.',
  ],
  [
    'export-notes',
    'Export all notes as Markdown files from Settings. Large exports arrive by mail.',
  ],
  ['import-notes', 'Import notes by dropping Markdown or text files on a notebook.'],
  ['share-notebook', 'Share a notebook with a link, and choose whether guests may edit its notes.'],
  ['offline', 'Notes that you edit offline are merged when the device is back online.'],
  ['restore', 'Deleted notes stay in the bin for thirty days. Open the bin to restore one.'],
  ['invoices', 'Invoices are under Billing. Change the address there before the next payment.'],
  [
    'cancel-plan',
    'Cancel your plan under Billing. Your notes stay readable, and you can still export them.',
  ],
] as const;
