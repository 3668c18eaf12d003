@rem A double click opens the app. The window stays open to show an error.
@"%~dp0whisper.exe" app || pause
