from .web.launch import widget as widget
