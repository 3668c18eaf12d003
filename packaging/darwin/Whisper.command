#!/bin/sh
# A double click in the Finder opens the app.
exec "$(dirname "$0")/whisper" app
