/* A bundle is an LZ4-compressed tar of one folder. clrlens-formats(5) describes it. */
#pragma once

enum { BUNDLE_VERSION = 1 };

#define BUNDLE_KEY "bundle"
#define BUNDLE_FOLDER "clrlens-bundle/"
#define BUNDLE_FILES "files/"
#define BUNDLE_MANIFEST "manifest.json"
/* The digest, as sha256sum writes it for the manifest. */
#define BUNDLE_DIGEST "manifest.sha256"
#define BUNDLE_DIGEST_LINE "%s  " BUNDLE_MANIFEST "\n"
