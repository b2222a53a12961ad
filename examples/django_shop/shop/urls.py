from django.db import connection, transaction
from django.forms import modelform_factory
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from shop.actors import Checkout
from shop.models import Order
from shop.store import store

OrderForm = modelform_factory(Order, fields=["buyer", "total"])


def place(request):
    if not (form := OrderForm(request.POST)).is_valid():
        return JsonResponse(form.errors, status=400)
    with transaction.atomic():
        order = form.save()
        store().send(Checkout.run(str(order.pk), order.buyer, order.total), within=connection)
    return JsonResponse({"order": order.pk}, status=202)


def show(request, number):
    return JsonResponse({"status": get_object_or_404(Order, pk=number).status})


urlpatterns = [path("orders", place), path("orders/<int:number>", show)]
