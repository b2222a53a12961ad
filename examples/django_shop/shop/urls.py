from django.db import connection, transaction
from django.forms import modelform_factory
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from inturn import IdConflict
from shop.actors import Checkout
from shop.models import Order
from shop.store import store

OrderForm = modelform_factory(Order, fields=["buyer", "total"])


def place(request, uuid):  # the buyer's page chooses the UUID, and repeats it in a retry
    if not (form := OrderForm(request.POST)).is_valid():
        return JsonResponse(form.errors, status=400)
    try:
        with transaction.atomic():
            Order.objects.get_or_create(pk=uuid, defaults=form.cleaned_data)
            store().send(Checkout.run(str(uuid), **form.cleaned_data), id="place", within=connection)
    except IdConflict:
        return JsonResponse({"error": "another order has this UUID"}, status=409)
    return JsonResponse({"order": uuid}, status=202)


def show(request, uuid):
    return JsonResponse({"status": get_object_or_404(Order, pk=uuid).status})


urlpatterns = [path("orders/<uuid:uuid>/place", place), path("orders/<uuid:uuid>", show)]
