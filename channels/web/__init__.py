"""The website widget and the sharing page. A visitor's browser sends over HTTP and reads the session's events."""

from channels.web.share import Share
from channels.web.widget import Widget

CHANNELS = [Widget, Share]
